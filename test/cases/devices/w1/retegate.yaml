# Below zero, a true 0 and a true 85; then a failed CRC, a shorted bus, a power-on value, too little power, and another file.
sources:
  in: { file: '/sys/bus/w1/devices/{device}/w1_slave', format: w1 }

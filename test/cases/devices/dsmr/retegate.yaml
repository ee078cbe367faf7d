timezone: UTC
sources:
  in: { serial: /dev/ttyUSB0, baud: 115200, format: dsmr }

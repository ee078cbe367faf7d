# Bytes that never end a line are a fault.
timezone: UTC
sources:
  board: { serial: /dev/ttyUSB0 }

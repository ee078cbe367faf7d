timezone: UTC
sources:
  in: { serial: /dev/ttyUSB0, baud: 57600, format: rflink }

timezone: UTC
sources:
  in: { serial: /dev/ttyUSB0, baud: 19200, format: vedirect }

# Lines that give no reading are one fault, through a restart too. One banner and then silence is none.
timezone: UTC
sources:
  board: { serial: /dev/ttyUSB0 }
  door: { serial: /dev/ttyUSB1 }

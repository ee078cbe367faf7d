# A number that cannot be read is a failed reading, so the alert says that it is blind.
timezone: UTC
sources:
  oven: { http: true }
alerts:
  heavy: { when: power > 2000 }

# A bench with a TSL235R light sensor and a lamp relay, both on one Arduino that runs retegate's firmware.
#
#   retegate test config/greenhouse                tries the alerts on the cases beside this file
#   retegate run -c config/greenhouse/retegate.yaml
gateway: greenhouse
timezone: Europe/Berlin

sources:
  board:
    serial: /dev/serial/by-id/usb-Arduino_Uno-if00 # `retegate ports` lists yours
    device: bench
    properties:
      # The light that plants use. The factor depends on the diffuser: find yours against a quantum meter.
      ppfd: { compute: frequency * 0.01, unit: umol/m2/s }

devices:
  bench: { tags: { target: 12 } } # the daily light integral that the crop needs, in mol/m²

alerts:
  # The lamp is on while this is open. Keep the gap between the two levels wider than
  # what the lamp itself adds at the sensor, or it will switch itself off.
  lamp:
    when: ppfd < 250
    for: 10m # a passing cloud switches nothing
    clear: ppfd > 450
    during: '06:00-20:00' # plants need their night: at 20:00 it goes off, however dark it is
    severity: info

  # The integral is in µmol/m², a millionth of the target's unit.
  too-little-light:
    at: '20:00'
    when: integral(ppfd, today) / 1e6 < target
    message: '{device} had {round(integral(ppfd, today) / 1e6, 1)} of {target} mol/m² today'

  sensor-silent: { missing: 1h }

sinks:
  # It sends the alert's present state and never a backlog, so the relay is right after either side resets.
  # `R1 90` is on for at most 90 s, and `resend` renews that, so a dead gateway leaves no lamp on.
  relay:
    serial: board
    rules: [lamp]
    states: { raised: "R1 90\n", cleared: "R0\n", stopped: "R0\n" }
    resend: 30s
  phone:
    ntfy: https://ntfy.example.org/greenhouse # put your own address here
    rules: [too-little-light, sensor-silent, gateway]

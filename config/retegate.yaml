# yaml-language-server: $schema=retegate.schema.json
#
# A gateway with a light sensor on USB, devices on MQTT and a door for POSTs. Every key is optional, and
# docs/reference/configuration.md lists them all. Paths are relative to this file, and ${NAME} reads the environment.
#
#   retegate check -c config/retegate.yaml
#   retegate run -c config/retegate.yaml
#   curl -d '{"temperature": 9.5}' localhost:8735/sources/post/fridge1

gateway: local # in every event; choose it before the first run, since stored IRIs hold it
# timezone: Europe/Berlin    # for schedules and for times with no zone; default: the system's
# state: ./state             # default: $STATE_DIRECTORY, else ./state
grace: 5m # how long an alert may be unable to see before a notice says so
commit: 5s # the longest wait before input that derived nothing is on disk
history: 7d # how long readings are stored for export and replay

sources:
  board:
    serial: /dev/ttyACM0 # `retegate ports` shows a name under /dev/serial/ that never changes
    baud: 115200
    device: window-sill
    properties:
      irradiance: { scale: 1, offset: 0 } # your calibration
  site:
    mqtt: embedded # with a `password`, other machines can reach it; or a broker's URL, such as mqtt://localhost
    topics: ['site/{device}/{property}', 'site/{device}']
    properties:
      temperature: { valid: [-55, 125], unit: Cel }
  post:
    http: true # POST /sources/post/DEVICE

devices:
  fridge1:
    tags: { kind: fridge, limit: 8 }

alerts:
  fridge-warm:
    devices: { kind: fridge }
    when: temperature > limit
    for: 15m
    clear: temperature < limit - 2
    message: '{device} is at {temperature} °C'
  too-dark: { devices: window-sill, when: irradiance < 5, for: 1m, during: '08:00-18:00' }
  gone-quiet: { missing: 10m }
  probe-silent: { devices: { kind: fridge }, missing: 15m, of: temperature }

# facts: [site.ttl]          # static RDF for rules
# rules: [rules]             # standing SPARQL in .rq and .ru files, and more alerts in .yaml files

# Events are always in events.ndjson in the state folder. Sinks send them on, at least once and in order.
sinks:
  # upstream:
  #   http: https://example.org/events
  #   headers: { Authorization: 'Bearer ${UPSTREAM_TOKEN}' }
  # phone:
  #   ntfy: https://ntfy.example.org/greenhouse
  #   kinds: [raised, cleared, fault]

server:
  listen: 127.0.0.1:8735 # any other than a loopback address needs `token`

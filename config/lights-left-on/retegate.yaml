# Switches off the lights of empty rooms after hours. Each room has a light sensor, a motion sensor and a
# switch, all behind Zigbee2MQTT.
#
#   retegate test config/lights-left-on            tries the alert on the cases beside this file
#   retegate run -c config/lights-left-on/retegate.yaml
gateway: office
timezone: Europe/London

sources:
  zigbee:
    mqtt: mqtt://localhost
    format: zigbee2mqtt
    topics: ['zigbee2mqtt/#']

# Each light sensor names the other devices of its room, so one alert serves every room.
devices:
  lab_lux: { tags: { kind: lux, room: lab, pir: lab_pir, switch: lab_lights } }
  office_lux: { tags: { kind: lux, room: office, pir: office_pir, switch: office_lights } }

alerts:
  left-on:
    devices: { kind: lux }
    # `pir` is a tag, so this is the occupancy of the device that it names. A motion sensor that has
    # never been heard is unknown, not empty, and nobody is left in the dark on its account.
    when: illuminance > 300 and not pir.occupancy
    for: 20m
    during: '19:00-07:00'
    severity: info
    message:
      raised: 'The lights in {room} are on, and nobody has moved for {duration}'

sinks:
  switches:
    mqtt: mqtt://localhost
    topic: 'zigbee2mqtt/{switch}/set'
    body: { state: 'OFF' }
    rules: [left-on]
    kinds: [raised]
    expire: 1m # a command that was held up by an outage must not arrive in the morning
  caretaker:
    ntfy: https://ntfy.example.org/building # put your own address here
    rules: [gateway] # the gateway's own faults

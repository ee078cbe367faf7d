timezone: UTC
state: .
sources:
  site: { mqtt: mqtt://localhost, topics: ['{device}'] }
  board: { serial: /dev/ttyACM0 }
  feed: { ztreamy: http://localhost/events/stream }
alerts:
  warm: { when: temperature > 8 }
  sultry: { when: 'avg(humidity, 1h) > 80' }
sinks:
  boss: { http: http://localhost/boss, rules: [warm], after: 30m }
  lamp: { http: http://localhost/lamp, rules: [warm], states: { raised: 'on', cleared: 'off' } }
  means: { http: http://localhost/means, kinds: [reading], readings: true, every: 1h }
  picky: { http: http://localhost/picky, rules: [warm] }

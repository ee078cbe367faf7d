timezone: UTC
state: .
sources:
  site: { mqtt: mqtt://localhost, topics: ['{device}'] }
alerts:
  peak:
    when: max(temperature, 30m) > 8
    message:
      cleared: '{device} {min(temperature, episode)} {count(temperature, episode)} {change(temperature, episode)}'
  held: { when: 'avg(temperature, 10m) > 3', for: 20m }
  filling: { when: 'min(temperature, 1h) > 1' }
  busy: { when: 'count(temperature, 25m) >= 3' }
  spikes: { when: 'count(temperature > 8, 30m) >= 1' }
  day:
    at: '12:40'
    message: '{min(temperature, today)} {max(temperature, today)} {sum(temperature, today)} {count(temperature, today)} {change(temperature, today)} {integral(temperature, today)} {round(avg(temperature, today), 1)}'

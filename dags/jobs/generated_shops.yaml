# The demo. Its data is generated, not real, and gains a day of rows each day.
name: generated_shops
source:
  path: generated://shops.csv
columns:
  time: date
  target: units
  series: [store, item]
  known_future: [promo]
horizon: 14
timezone: Europe/Madrid
holidays: ES
quantiles: [0.95]
totals:
  periods: [7]
  groups: [store]
  calendar: [week, month]
references:
  last_year:
    path: generated://last_year.csv
schedule: "0 5 * * *"

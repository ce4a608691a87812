names = [
  'numerics',
  'orders',
  'philox',
  'replay',
  'statistics',
]

names = [
  'choice',
  'sampling',
  'trial',
]

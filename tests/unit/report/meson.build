names = ['escape', 'line', 'stats']

names = ['meaning', 'scalar', 'syntax']

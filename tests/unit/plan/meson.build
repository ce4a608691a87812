names = ['launch', 'layouts']

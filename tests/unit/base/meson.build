names = ['file', 'helpers']

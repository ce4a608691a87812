names = ['layouts']

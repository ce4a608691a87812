names = ['data', 'dtype', 'layout', 'npy']

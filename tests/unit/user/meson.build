names = ['arguments', 'launch', 'shrink', 'statistics', 'variants']

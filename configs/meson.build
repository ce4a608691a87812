embedded += files('quick.json')

names = ['expansion', 'json', 'params', 'refusals', 'tensors']

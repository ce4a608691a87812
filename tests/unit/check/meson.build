names = ['exact', 'findings', 'intervals', 'trees']

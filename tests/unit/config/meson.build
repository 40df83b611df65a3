scene_fixture = files('fixture.c')
foreach name : ['syntax', 'sections', 'motion', 'materials']
  test_programs += {'name': 'config-' + name, 'sources': [files('test_' + name + '.c'), scene_fixture]}
endforeach

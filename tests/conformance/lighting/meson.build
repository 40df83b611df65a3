test_programs += {'name': 'lighting-environment', 'sources': files('test_environment.c'), 'threaded': true}
foreach name : ['filtering', 'lights', 'occlusion', 'pbr', 'shadows']
  test_programs += {'name': 'lighting-' + name, 'threaded': name == 'occlusion',
    'sources': files('../techniques/scene_fixture.c', 'test_' + name + '.c')}
endforeach

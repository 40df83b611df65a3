foreach name : ['geometry', 'scene', 'errors', 'warnings', 'materials', 'meshopt']
  test_programs += {'name': 'gltf-' + name, 'sources': files('test_' + name + '.c', 'document.c')}
endforeach
test_programs += {'name': 'gltf-pointers',
  'sources': files('test_pointers.c', 'document.c', '../config/fixture.c')}
if draco_helpers.length() > 0
  test_programs += {'name': 'gltf-draco', 'sources': files('test_draco.c', 'document.c', 'draco_encoder.cpp') + allocation_source,
    'dependencies': [draco_dep], 'depends': draco_helpers, 'link_args': allocation_link_args}
endif

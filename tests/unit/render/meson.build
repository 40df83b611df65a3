render_test_plugins = []
foreach name : ['bend', 'shell', 'blink', 'passthrough']
  render_test_plugins += shared_module(name, name + '.c', name_prefix: '', dependencies: m_dep,
    kwargs: plugin_options)
endforeach

foreach name : ['scene_evaluator', 'deform', 'camera_fit']
  test_programs += {'name': 'render-' + name.replace('_', '-'), 'sources': files('test_' + name + '.c', 'fixture.c'),
    'depends': render_test_plugins, 'threaded': true}
endforeach

foreach name : ['pass_cache', 'outputs', 'float_outputs', 'effects', 'empty_scene', 'coplanar', 'framing']
  test_programs += {'name': 'render-' + name.replace('_', '-'),
    'sources': files('test_' + name + '.c', 'api_fixture.c'), 'depends': render_test_plugins}
endforeach

test_programs += {'name': 'render-views', 'sources': files('test_views.c', 'api_fixture.c'), 'threaded': true}
test_programs += {'name': 'render-virtual-textures', 'sources': files('test_virtual_textures.c', 'api_fixture.c'),
  'threaded': true}
test_programs += {'name': 'render-blur', 'sources': files('test_blur.c')}
test_programs += {
  'name': 'render-derived-meshes',
  'sources': [files('test_derived_meshes.c', 'fixture.c'), allocation_source],
  'depends': render_test_plugins,
  'link_args': allocation_link_args,
}

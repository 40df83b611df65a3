foreach name : ['blend', 'combinations', 'effects', 'flat', 'fur', 'gouraud', 'metallic', 'point_size', 'toon_debug',
                'whole_model']
  test_programs += {'name': 'technique-' + name, 'sources': files('scene_fixture.c', 'test_' + name + '.c')}
endforeach
test_programs += {'name': 'technique-docs', 'sources': files('test_docs.c')}

inspect_modules = []
foreach name : ['inspect', 'second']
  inspect_modules += shared_module(name, 'inspect_pattern.c',
    name_prefix: '', c_args: '-DPLUGIN_NAME="@0@"'.format(name), kwargs: plugin_options)
endforeach
test_programs += [
  {'name': 'technique-patterns', 'sources': files('scene_fixture.c', 'test_patterns.c'), 'depends': inspect_modules},
  {'name': 'technique-solid-textures', 'sources': files('scene_fixture.c', 'test_solid_textures.c')},
]
test_programs += {'name': 'technique-strands', 'sources': files('scene_fixture.c', 'test_strands.c')}
test_programs += {'name': 'technique-hair-features', 'sources': files('scene_fixture.c', 'test_hair_features.c')}
test_programs += [
  {'name': 'technique-pbr-extensions', 'sources': files('scene_fixture.c', 'test_pbr_extensions.c')},
  {'name': 'technique-refraction', 'sources': files('scene_fixture.c', 'test_refraction.c')},
]

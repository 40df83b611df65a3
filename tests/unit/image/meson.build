decoder_tests = {
  'decode': {'sources': files('test_decode.c')},
  'deferred': {'sources': files('test_deferred_image.c'), 'dependencies': [dependency('zlib')]},
  'exr': {'sources': files('test_exr.c'), 'dependencies': [dependency('OpenEXR', include_type: 'system')]},
  'header-fields': {'sources': files('test_header_fields.c')},
  'ktx2': {'sources': files('test_ktx2.c', 'ktx2_writer.c'), 'dependencies': [dependency('libzstd'), dependency('zlib')]},
}
foreach name, program : decoder_tests
  test_programs += program + {
    'name': 'image-' + name,
    'sources': program['sources'] + files('decode_support.c') + allocation_source,
    'link_args': allocation_link_args,
  }
endforeach
test_programs += {'name': 'image-texture', 'sources': files('test_texture.c'), 'threaded': true}
test_programs += {'name': 'image-virtual-texture', 'sources': files('test_virtual_texture.c'), 'threaded': true}

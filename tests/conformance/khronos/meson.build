foreach name : ['materials', 'shapes']
  test_programs += {'name': 'khronos-' + name, 'sources': files('test_' + name + '.c', 'model_view.c'),
    'depends': draco_helpers, 'c_args': ['-DHAS_DRACO=@0@'.format(draco_helpers.length())]}
endforeach

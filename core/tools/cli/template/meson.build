# plugin_new.c embeds these files. The targets exist only so that the compiler and clang-tidy check the sources.
foreach kind : ['surface', 'deformer', 'pattern', 'effect']
  shared_module('template-' + kind, kind + '.c', c_args: strict_warnings, include_directories: public_include)
endforeach

# Plugins that record the host's calls.
probe_modules = []
foreach name, arguments : {'probe': [], 'deformer': ['-DDEFORMER']}
  variants = []
  foreach isa, flags : isa_flags
    variants += static_library(name + '-' + isa, 'probe.c',
      c_args: arguments + flags + ['-DTINCT_VARIANT'], pic: true, kwargs: plugin_options)
  endforeach
  probe_modules += shared_module(name, 'probe.c',
    name_prefix: '', c_args: arguments, link_whole: variants, kwargs: plugin_options)
endforeach

probe_modules += shared_module('crashing', 'crashing_plugin.c',
  name_prefix: '', override_options: ['optimization=2', 'b_sanitize=none'], kwargs: plugin_options)

probe_modules += shared_module('released', 'released_plugin.c', name_prefix: '')

# Generates a copy of plugin.h with an additional entry point. The copy is included first, so its include guard
# disables the original.
configure_file(input: meson.project_source_root() / 'include/tinct/plugin.h', output: 'extended_plugin.h', capture: true,
  command: ['sed', '-e', 's|"common.h"|<tinct/common.h>|',
    '-e', '/^struct TinctPlugin {/,/^};/s/^};/TinctStage appended_entry; };/', '@INPUT@'])

lanes_kernels = []
foreach isa, flags : {'baseline': []} + isa_flags
  lanes_kernels += static_library('test-lanes-' + isa, 'lanes_kernels.c',
    c_args: flags, include_directories: public_include)
endforeach

test_programs += [
  {'name': 'registry', 'sources': files('test_registry.c'), 'depends': probe_modules},
  {'name': 'abi-growth', 'sources': files('test_abi_growth.c', '../../../core/plugin/module.c'),
   'c_args': ['-include', meson.current_build_dir() / 'extended_plugin.h'], 'depends': probe_modules},
  {'name': 'abi-layout', 'sources': files('test_abi_layout.c')},
  {'name': 'catalog', 'sources': files('test_catalog.c'), 'depends': probe_modules},
  {'name': 'crash-location', 'sources': files('test_crash_location.c'), 'depends': probe_modules},
  {'name': 'material-cache', 'sources': files('test_material_cache.c'), 'depends': probe_modules},
  {'name': 'lanes', 'sources': files('test_lanes.c'), 'dependencies': [declare_dependency(link_with: lanes_kernels)]},
]

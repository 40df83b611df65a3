project('tinct', 'c',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>= 0.61',
  # c2x is the c_std value for C23 in Debian's meson.
  # On a minimal Debian system, libdir would default to lib64, which is not in the search path of pkg-config.
  default_options: ['c_std=c2x', 'buildtype=release', 'optimization=2', 'warning_level=2', 'libdir=lib'],
)

cc = meson.get_compiler('c')
required_versions = {'gcc': '>= 16', 'clang': '>= 22'}
if cc.get_id() not in required_versions or not cc.version().version_compare(required_versions[cc.get_id()])
  error('Tinct is written in C23 and requires GCC 16 or clang 22, but the C compiler is @0@ @1@; '.format(
    cc.get_id(), cc.version()) + 'set CC, as in CC=clang-22 meson setup build')
endif
add_project_arguments('-D_GNU_SOURCE', '-fno-math-errno', language: 'c')

# The warnings for the library, the programs and the plugins. CI treats them as errors.
strict_warnings = cc.get_supported_arguments(
  '-Wshadow', '-Wconversion', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wformat=2', '-Wvla', '-Wundef',
)

# The instruction sets above the baseline. Kernels are compiled once for each, and selected at run time.
isa_flags = {}
if host_machine.cpu_family() == 'x86_64'
  avx2_flags = ['-mavx2', '-mfma', '-mbmi', '-mbmi2', '-mpopcnt']
  isa_flags = {'avx2': avx2_flags}
  if get_option('avx512')
    isa_flags += {'avx512': avx2_flags + ['-mavx512f', '-mavx512dq', '-mavx512bw', '-mavx512vl']}
    add_project_arguments('-DHAS_AVX512_VARIANTS', language: 'c')
  endif
endif

public_include = include_directories('include')
m_dep = cc.find_library('m')

subdir('core')
subdir('plugins')
subdir('core/python')
if get_option('tests')
  subdir('tests')
endif

install_subdir('include/tinct', install_dir: get_option('includedir'))
install_subdir('configs', install_dir: get_option('datadir') / 'tinct', exclude_files: 'meson.build')

# The library is specified as linker flags, not as a target, so that its users do not need its build dependencies.
# Outside /usr, a program also needs a run path.
run_path = get_option('prefix') == '/usr' ? [] : ['-Wl,-rpath,${libdir}']
import('pkgconfig').generate(
  name: 'tinct', description: 'A 3D renderer for the CPU',
  libraries: ['-L${libdir}', '-ltinct'] + run_path, variables: ['plugindir=${libdir}/tinct'])

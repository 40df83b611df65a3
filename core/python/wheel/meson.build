# The copies have the names of their originals, so they require a separate build directory.
foreach binary : binaries
  name = binary[2] != '' ? binary[2] : import('fs').name(binary[0].full_path())
  custom_target('copy-' + name, input: binary[0], output: name, command: ['cp', '@INPUT@', '@OUTPUT@'],
    install: true, install_dir: binary[1] == '.' ? package_dir / 'core' : package_dir / 'core' / binary[1],
    install_tag: 'wheel')
endforeach

// The commands of `tinct`. Each function returns the exit status.
#pragma once

#include "options.h"

int run_render_command(const Options *options);
int run_info_command(const Options *options);
int run_check_command(const Options *options);
int run_plugin_list_command(const Options *options);
int run_plugin_new_command(const Options *options);
int run_plugin_check_command(const Options *options);

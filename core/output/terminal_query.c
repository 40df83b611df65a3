#include "output/terminal_query.h"

#include "base/cpu.h"
#include "base/descriptor.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

constexpr double REPLY_TIMEOUT_SECONDS = 2;
constexpr size_t REPLY_CAPACITY = 1024;
constexpr int MAX_CELL_COUNT = 1024; // along each axis
constexpr int MAX_CELL_SIZE = 128;   // in pixels
constexpr int SIXEL_ATTRIBUTE = 4;

// Every terminal replies to the request for its device attributes, so that reply terminates the exchange.
static const char QUERIES[] = "\033_Gi=31,s=1,v=1,a=q,t=d,f=24;AAAA\033\\" // kitty graphics
                              "\033[16t"                                   // the cell size
                              "\r\033[K" // erases a query that the terminal printed as text
                              "\033[c";  // the primary device attributes

// Returns the parameters of the reply "CSI ? ... c", or nullptr if `reply` is incomplete.
static const char *find_device_attributes(const char *reply) {
    const char *reply_start = strstr(reply, "\033[?");
    return reply_start && reply_start[3 + strspn(reply_start + 3, "0123456789;")] == 'c' ? reply_start + 3
                                                                                         : nullptr;
}

// Reads single bytes, so that input after the reply remains in the queue.
static void read_reply(int descriptor, char reply[static REPLY_CAPACITY]) {
    const double deadline = get_monotonic_seconds() + REPLY_TIMEOUT_SECONDS;
    for (size_t reply_length = 0; reply_length + 1 < REPLY_CAPACITY && !find_device_attributes(reply);
         reply_length++) {
        const int timeout_milliseconds = (int)(1e3 * (deadline - get_monotonic_seconds()));
        if (timeout_milliseconds <= 0 ||
            poll(&(struct pollfd){descriptor, POLLIN, 0}, 1, timeout_milliseconds) <= 0 ||
            read(descriptor, reply + reply_length, 1) != 1)
            return;
    }
}

// Signal keys are disabled during the exchange, so that the terminal attributes are always restored.
static void send_queries_and_read_reply(int descriptor, char reply[static REPLY_CAPACITY]) {
    struct termios original_attributes;
    if (tcgetattr(descriptor, &original_attributes) != 0)
        return;
    struct termios raw_attributes = original_attributes;
    raw_attributes.c_lflag &= ~(tcflag_t)(ICANON | ECHO | ISIG);
    raw_attributes.c_cc[VMIN] = raw_attributes.c_cc[VTIME] = 0;
    if (tcsetattr(descriptor, TCSANOW, &raw_attributes) == 0 &&
        descriptor_write_all(descriptor, QUERIES, strlen(QUERIES)))
        read_reply(descriptor, reply);
    tcsetattr(descriptor, TCSANOW, &original_attributes);
}

// The terminal is reopened, because `descriptor` may be write-only. A background job would be stopped by a
// query.
static void query_terminal(int descriptor, char reply[static REPLY_CAPACITY]) {
    const int terminal_descriptor =
        tcgetpgrp(descriptor) == getpgrp() ? open("/dev/tty", O_RDWR | O_CLOEXEC) : -1;
    if (terminal_descriptor < 0)
        return;
    send_queries_and_read_reply(terminal_descriptor, reply);
    close(terminal_descriptor);
}

// The first parameter is the terminal's class, not an attribute.
static bool has_sixel_attribute(const char *reply) {
    for (const char *cursor = find_device_attributes(reply); cursor && *cursor != 'c'; cursor++)
        if (*cursor == ';' && strtol(cursor + 1, nullptr, 10) == SIXEL_ATTRIBUTE)
            return true;
    return false;
}

static void set_cell_size(TerminalCapabilities *capabilities, long width, long height) {
    if (width < 1 || width > MAX_CELL_SIZE || height < 1 || height > MAX_CELL_SIZE)
        return;
    capabilities->cell_width = (int)width;
    capabilities->cell_height = (int)height;
}

// The reply is "CSI 6 ; HEIGHT ; WIDTH t".
static void parse_cell_size(const char *reply, TerminalCapabilities *capabilities) {
    const char *reply_start = strstr(reply, "\033[6;");
    char *height_end = nullptr;
    const long height = reply_start ? strtol(reply_start + 4, &height_end, 10) : 0;
    if (height_end && *height_end == ';')
        set_cell_size(capabilities, strtol(height_end + 1, nullptr, 10), height);
}

TerminalCapabilities terminal_query_capabilities(int descriptor) {
    TerminalCapabilities capabilities = {
        .column_count = 80, .row_count = 24, .cell_width = 10, .cell_height = 20};
    struct winsize window_size = {};
    if (ioctl(descriptor, TIOCGWINSZ, &window_size) == 0 && window_size.ws_col > 0 &&
        window_size.ws_row > 0) {
        capabilities.column_count = window_size.ws_col < MAX_CELL_COUNT ? window_size.ws_col : MAX_CELL_COUNT;
        capabilities.row_count = window_size.ws_row < MAX_CELL_COUNT ? window_size.ws_row : MAX_CELL_COUNT;
        set_cell_size(&capabilities, window_size.ws_xpixel / window_size.ws_col,
                      window_size.ws_ypixel / window_size.ws_row);
    }
    char reply[REPLY_CAPACITY] = "";
    query_terminal(descriptor, reply);
    parse_cell_size(reply, &capabilities);
    if (strstr(reply, "\033_Gi=31;OK"))
        capabilities.protocol = GRAPHICS_KITTY;
    else if (has_sixel_attribute(reply))
        capabilities.protocol = GRAPHICS_SIXEL;
    return capabilities;
}

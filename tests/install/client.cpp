// The headers' macros must compile as C++, and their functions must link.
#include <cstring>

#include <voxcone/voxcone.h>

int main() {
    vxc_run run = VXC_RUN_INIT;
    return run.size != sizeof run || std::strcmp(vxc_version(), VXC_VERSION) != 0;
}

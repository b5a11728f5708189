#include "tests/support/session.hpp"

int main(int argc, char** argv) {
    return clsplit::test::run_catch(argc, argv);
}

#include "registry/drivers.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/temporary_folder.hpp"
#include "tests/unit/config_lab.hpp"

namespace clsplit::test {
namespace {

struct LoaderSetUp {
    using Found = std::vector<std::filesystem::path>;

    TemporaryFolder folder;
    VariableOverride system{"OPENCL_VENDOR_PATH", folder / "system"};
    VariableOverride vendors{"OCL_ICD_VENDORS", ""};
    VariableOverride filenames{"OCL_ICD_FILENAMES", ""};
    VariableOverride real_vendors{"CLSPLIT_VENDORS", ""};
    VariableOverride handed_down{"CLSPLIT_DRIVERS", ""};

    LoaderSetUp() {
        folder.write("system/b.icd", "libb.so\r\n");
        folder.write("system/a.icd", "/opt/liba.so");
        folder.write("system/c.icd.disabled", "libc.so\n");
        folder.write("system/empty.icd", "\n");
        folder.write("other/d.icd", "libd.so\n");
        folder.write("ours/clsplit.icd", "/usr/lib/libclsplit.so\n");
    }
};

}  // namespace

TEST_CASE_METHOD(LoaderSetUp, "drivers are found wherever a loader would look", "[drivers]") {
    CHECK(registry::find_drivers() == Found{"/opt/liba.so", "libb.so"});
    for (const std::string form :
         {folder / "other", folder / "other/", folder / "other/d.icd", {"libd.so"}}) {
        vendors.set(form);
        CHECK(registry::find_drivers() == Found{"libd.so"});
    }
    vendors.set("b.icd");
    CHECK(registry::find_drivers() == Found{"libb.so"});
    filenames.set("sub/libe.so::libb.so");
    CHECK(registry::find_drivers() == Found{std::filesystem::absolute("sub/libe.so"), "libb.so"});
    real_vendors.set(folder / "other");
    CHECK(registry::find_drivers() == Found{"libd.so"});
}

TEST_CASE_METHOD(LoaderSetUp, "behind a loader that sees only clsplit are the hidden drivers",
                 "[drivers]") {
    vendors.set(folder / "ours");
    CHECK(registry::find_drivers() == Found{"/opt/liba.so", "libb.so"});
    registry::hand_down_drivers({"/odd: name/libf.so"});
    CHECK(registry::find_drivers() == Found{"/odd: name/libf.so"});
    registry::hand_down_drivers({});
    CHECK(registry::find_drivers().empty());
    vendors.set(folder / "other");
    CHECK(registry::find_drivers() == Found{"libd.so"});
}

}  // namespace clsplit::test

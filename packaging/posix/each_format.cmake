# CPack reads this once for each format. An archive has no prefix; the others go to /usr, and the
# .icd file that `clsplit run` uses must be written knowing it.
if(CPACK_GENERATOR MATCHES "DEB|RPM")
    set(CPACK_SET_DESTDIR ON)
    set(CPACK_INSTALL_PREFIX /usr)
    set(CPACK_PACKAGE_RELOCATABLE OFF)
else()
    set(CPACK_SET_DESTDIR OFF)
endif()

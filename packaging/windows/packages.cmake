# The zip and the installer. Installing registers nothing.

set(CLSPLIT_X86_DLL "" CACHE FILEPATH "A 32-bit build of clsplit.dll, to install with this one")
if(CLSPLIT_X86_DLL)
    install(FILES ${CLSPLIT_X86_DLL} DESTINATION ${CMAKE_INSTALL_BINDIR}/x86)
endif()

set(CPACK_GENERATOR ZIP NSIS)
set(CPACK_PACKAGE_FILE_NAME clsplit-${PROJECT_VERSION}-windows)
set(CPACK_PACKAGE_INSTALL_DIRECTORY clsplit)

set(CPACK_NSIS_DEFINES "Target amd64-unicode")  # like the command that it installs
set(CPACK_NSIS_MODIFY_PATH ON)
set(CPACK_NSIS_INSTALL_ROOT [[$PROGRAMFILES64]])
# Before the files go, so that the registry names no missing DLL.
set(CPACK_NSIS_EXTRA_UNINSTALL_COMMANDS [[
    ExecWait '"$INSTDIR\bin\clsplit.exe" boinc disable'
    ExecWait '"$INSTDIR\bin\clsplit.exe" unregister']])

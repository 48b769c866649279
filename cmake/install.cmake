# `cmake --install`, and the Debian package that `cpack` makes of the same files.
include(GNUInstallDirs)

install(TARGETS postern DESTINATION bin)

# postern_prints(FILE DESTINATION argument...): installs what `postern argument...` prints.
function(postern_prints file destination)
  set(path ${PROJECT_BINARY_DIR}/share/${file})
  add_custom_command(OUTPUT ${path} COMMAND postern ${ARGN} > ${path} DEPENDS postern)
  install(FILES ${path} DESTINATION ${destination})
  set(printed ${printed} ${path} PARENT_SCOPE)
endfunction()
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share)
postern_prints(postern.1 share/man/man1 manual)
postern_prints(postern share/bash-completion/completions completions bash)
postern_prints(_postern share/zsh/vendor-completions completions zsh)
postern_prints(postern.fish share/fish/vendor_completions.d completions fish)
add_custom_target(manual ALL DEPENDS ${printed})

install(FILES README.md CHANGELOG.md DESTINATION share/doc/postern)
install(DIRECTORY docs DESTINATION share/doc/postern PATTERN __pycache__ EXCLUDE)
install(FILES deploy/postern.service deploy/Caddyfile deploy/nginx.conf deploy/settings.toml
              deploy/compose.yaml
        DESTINATION share/doc/postern/deploy)
# Not under share/doc, which a minimal Ubuntu leaves out.
install(DIRECTORY deploy/apparmor DESTINATION share/postern USE_SOURCE_PERMISSIONS)

# Only the package sets up a service.
install(FILES deploy/postern.service DESTINATION /lib/systemd/system
        COMPONENT service EXCLUDE_FROM_ALL)
install(FILES deploy/settings.toml DESTINATION /etc/postern COMPONENT service EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ
    GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PACKAGE_CONTACT "The Postern project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "gateway between an AI agent and your mail")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Postern keeps the credentials of mail, calendar and web services, gives an
agent narrow tools under a scoped token, and holds whatever would leave until
its owner approves those exact bytes in a web dashboard.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION mail)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "adduser, bubblewrap, ca-certificates, tzdata")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/deploy/debian/*)
include(CPack)

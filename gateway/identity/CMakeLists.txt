pkg_check_modules(fido2 REQUIRED IMPORTED_TARGET GLOBAL libfido2)
target_link_libraries(postern_gateway PRIVATE PkgConfig::fido2 OpenSSL::Crypto)

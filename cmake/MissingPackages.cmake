# Names all that is missing at once, with the command that installs it on this system.

cmake_host_system_information(RESULT os QUERY DISTRIB_INFO)
set(system ${os_ID}-${os_VERSION_ID})

# need(VARIABLE APT package CONDA package): notes the packages unless the variable is true.
function(need found)
  cmake_parse_arguments(PARSE_ARGV 1 package "" "APT;CONDA" "")
  if(NOT ${found})
    set(missing_APT ${missing_APT} ${package_APT} PARENT_SCOPE)
    set(missing_CONDA ${missing_CONDA} ${package_CONDA} PARENT_SCOPE)
  endif()
endfunction()

function(refuse_if_packages_are_missing)
  if(NOT missing_APT)
    return()
  endif()
  # Those of Ubuntu 22.04 and Debian 11 are too old.
  if("${os_ID} ${os_ID_LIKE}" MATCHES "debian|ubuntu" AND NOT system MATCHES "ubuntu-2[0-3]|debian-1[01]"
     AND NOT DEFINED ENV{CONDA_PREFIX})
    list(REMOVE_DUPLICATES missing_APT)
    list(JOIN missing_APT " " packages)
    set(command "sudo apt-get install ${packages}")
  else()
    list(REMOVE_DUPLICATES missing_CONDA)
    list(JOIN missing_CONDA " " packages)
    set(command "conda install -c conda-forge cxx-compiler ${packages}")
  endif()
  # An indented line is not wrapped.
  message(FATAL_ERROR "inspan needs libraries that are missing or too old:\n  ${command}\n"
                      "The wheels of './run wheel' need none.")
endfunction()

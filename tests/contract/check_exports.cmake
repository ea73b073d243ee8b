# Fails unless LIBRARY exports exactly the names in exported_symbols.txt.
execute_process(COMMAND ${NM} --dynamic --defined-only --portability ${LIBRARY} OUTPUT_VARIABLE table
                COMMAND_ERROR_IS_FATAL ANY)
string(REGEX REPLACE " [^\n]*\n" ";" exported "${table}")
list(REMOVE_ITEM exported "")
file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/exported_symbols.txt pinned)

set(added ${exported})
list(REMOVE_ITEM added ${pinned})
set(missing ${pinned})
list(REMOVE_ITEM missing ${exported})
if(added OR missing)
  message(FATAL_ERROR "exported but not in exported_symbols.txt: ${added}\nlisted but not exported: ${missing}")
endif()

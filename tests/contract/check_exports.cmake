# Fails unless LIBRARY exports exactly the names in the file PINNED.
execute_process(COMMAND ${NM} --dynamic --defined-only --portability ${LIBRARY} OUTPUT_VARIABLE table
                COMMAND_ERROR_IS_FATAL ANY)
string(REGEX REPLACE " [^\n]*\n" ";" exported "${table}")
list(REMOVE_ITEM exported "")
file(STRINGS ${PINNED} pinned)

set(added ${exported})
list(REMOVE_ITEM added ${pinned})
set(missing ${pinned})
list(REMOVE_ITEM missing ${exported})
if(added OR missing)
  message(FATAL_ERROR "exported but not in ${PINNED}: ${added}\nlisted but not exported: ${missing}")
endif()

# Shows Doxygen the C++ headers as users see them. Every line keeps its number.
# Users never name the inline namespace.
s/healfft::inline api/healfft/
# Each base class of Plan becomes a part of Plan itself, without its constructor and its protected members.
s/^class Plan : .*/class Plan {/
/^class (PlanBase|Transforms|\w+Operations) /,/^};/ {
  s/^class .*/} class Plan {/
  s/^  using \w+::\w+;//
  /explicit PlanBase/,/\{\}$/ s/.*//
  s/^ protected:/ private:/
  s/^};/}; namespace detail {/
}

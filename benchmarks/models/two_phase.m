-- fixtures/cases/two_phase.rebut in Murphi, for Rumur.
const N: 3;
type RM: 0..N-1;
var
  rm: array[RM] of enum { working, prepared, committed, aborted };
  tm: enum { undecided, commit, abort };
  heard, offered: array[RM] of boolean;

startstate begin
  for r: RM do rm[r] := working; heard[r] := false; offered[r] := false end;
  tm := undecided
end;

ruleset r: RM do
  rule "prepare" rm[r] = working ==> begin rm[r] := prepared; offered[r] := true end;
  rule "giveUp" rm[r] = working ==> begin rm[r] := aborted end;
  rule "hear" tm = undecided & offered[r] ==> begin heard[r] := true end;
  rule "obeyCommit" tm = commit ==> begin rm[r] := committed end;
  rule "obeyAbort" tm = abort ==> begin rm[r] := aborted end;
end;
rule "decideCommit" tm = undecided & forall r: RM do heard[r] end ==> begin tm := commit end;
rule "decideAbort" tm = undecided ==> begin tm := abort end;

invariant "AGREE" !(exists a: RM do rm[a] = committed end & exists b: RM do rm[b] = aborted end);

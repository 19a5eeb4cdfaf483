-- philosophers.rebut in Murphi, for Rumur.
const N: 5;
type Seat: 0..N-1;
var
  mood: array[Seat] of enum { thinking, waiting, eating };
  taken: array[Seat] of boolean;

startstate begin
  for p: Seat do mood[p] := thinking; taken[p] := false end
end;

ruleset p: Seat do
  rule "takeLeft" mood[p] = thinking & !taken[p] ==> begin taken[p] := true; mood[p] := waiting end;
  rule "takeRight" mood[p] = waiting & !taken[(p + 1) % N] ==> begin
    taken[(p + 1) % N] := true;
    mood[p] := eating
  end;
  rule "putDown" mood[p] = eating ==> begin
    taken[p] := false;
    taken[(p + 1) % N] := false;
    mood[p] := thinking
  end;
end;

invariant "APART" forall p: Seat do !(mood[p] = eating & mood[(p + 1) % N] = eating) end;

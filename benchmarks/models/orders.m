-- orders.rebut in Murphi, for Rumur. Each machine is its innermost state, and a channel is an array.
const N: 5;
const ROOM: 3;
type Id: 0..N-1;
var
  shopper: array[Id] of enum { browsing, filling, waiting, refused, served };
  tries: array[Id] of 0..1;
  replies: array[Id] of enum { empty, unpaid, paid };
  orders: array[0..ROOM-1] of Id;
  queued: 0..ROOM;
  till: enum { idle, checking, charging };
  client: Id;

startstate begin
  clear shopper; clear tries; clear replies; clear orders; clear queued; clear till; clear client
end;

ruleset i: Id do
  rule "enter" shopper[i] = browsing ==> begin shopper[i] := filling; tries[i] := 0 end;
  rule "submit" shopper[i] = filling & queued < ROOM ==> begin
    shopper[i] := waiting; orders[queued] := i; queued := queued + 1
  end;
  rule "decline" shopper[i] = waiting & replies[i] = unpaid ==> begin shopper[i] := refused; replies[i] := empty end;
  rule "accept" shopper[i] = waiting & replies[i] = paid ==> begin shopper[i] := served; replies[i] := empty end;
  rule "retry" shopper[i] = refused & tries[i] < 1 ==> begin shopper[i] := filling; tries[i] := tries[i] + 1 end;
  rule "leave" shopper[i] = refused ==> begin shopper[i] := browsing; tries[i] := 0 end;
  rule "collect" shopper[i] = served ==> begin shopper[i] := browsing; tries[i] := 0 end;
end;

rule "take" till = idle & queued > 0 ==> begin
  till := checking; client := orders[0]; queued := queued - 1;
  for place: 0..ROOM-2 do orders[place] := orders[place + 1] end;
  orders[ROOM - 1] := 0
end;
rule "approve" till = checking ==> begin till := charging end;
rule "refuse" till = checking & replies[client] = empty ==> begin replies[client] := unpaid; till := idle; client := 0 end;
rule "charge" till = charging & replies[client] = empty ==> begin replies[client] := paid; till := idle; client := 0 end;

invariant "ASKED" till != idle -> shopper[client] = waiting;

#include "btcpp.hpp"

void defined_nowhere();

BT_REGISTER_NODES(factory) { defined_nowhere(); }

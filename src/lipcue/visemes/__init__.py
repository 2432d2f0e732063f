"""The system of Rogozan and Deléglise: visemes, their networks, and the hybrids with an HMM."""

/* Each rank says where it runs and which GPUs it sees. Then they add their numbers up. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  char node[MPI_MAX_PROCESSOR_NAME];
  int rank, ranks, length, sum;
  const char *gpus = getenv("CUDA_VISIBLE_DEVICES");

  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Get_processor_name(node, &length);
  printf("rank %d of %d on %s, GPUs [%s]\n", rank, ranks, node, gpus ? gpus : "all");

  MPI_Reduce(&rank, &sum, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0) printf("the ranks add up to %d\n", sum);
  MPI_Finalize();
  return 0;
}
